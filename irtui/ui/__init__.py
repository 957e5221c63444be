"""The viewer. Only this package imports Textual."""
