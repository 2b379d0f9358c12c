"""Results as people read them. Each result makes one `Page`, shown in a terminal or as HTML."""
