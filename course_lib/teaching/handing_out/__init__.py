"""Laying out a course for an instructor, and bundling it for students."""
