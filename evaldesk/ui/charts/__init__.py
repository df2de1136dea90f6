"""Charts, on pyqtgraph. Import them where they are first shown, since it is slow to load."""
