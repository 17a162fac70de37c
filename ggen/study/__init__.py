"""Studies: data sets, models, options and seeds, crossed into cells that are run once each."""
