"""Files, frames and folders in; spreadsheets and JSON Lines out."""
