"""Reading files: bytes, tables, long JSON lists, images, and the feature cache."""
