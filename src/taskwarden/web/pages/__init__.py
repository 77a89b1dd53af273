"""The dashboard's pages, and the layout of their charts."""
