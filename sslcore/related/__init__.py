"""Semi-supervised regression and clustering (survey 8). They are not in the catalog."""
