"""The run directory: JSON and safetensors only, so that loading it runs no code that it names."""
