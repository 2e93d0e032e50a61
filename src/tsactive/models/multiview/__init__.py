"""The default model: Gaussian processes over several views of similarity. See docs/model.md."""
