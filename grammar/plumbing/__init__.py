"""Text files as editors and spreadsheets save them, for both packages' commands."""
