"""Readers and writers of images, points, templates and models."""
