"""The batched decoder. It needs only torch and transformers."""
