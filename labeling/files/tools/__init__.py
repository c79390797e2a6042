"""The exports of other labelling tools."""
