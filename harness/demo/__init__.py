"""The whole pipeline on one machine, with made-up smart meters."""
