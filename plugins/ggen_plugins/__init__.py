"""The plugins that ship with ggen, one family in each subpackage."""
