"""The one training loop, for any model plugin. `job` and `options` import no torch."""
