"""Formats that are rows of cells: edge lists, CSV, matrices as text and TU folders."""
