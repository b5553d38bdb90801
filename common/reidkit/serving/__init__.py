"""Using a trained model: embedding, searching and exporting."""
