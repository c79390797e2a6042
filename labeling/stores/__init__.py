"""Django storages for a folder and for a bucket. In both, a file is there whole or not at all."""
