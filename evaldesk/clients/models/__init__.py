"""Chat and embeddings models, and the providers that serve them."""
