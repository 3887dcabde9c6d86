"""Records -> statistics -> tables, figures and the page."""
