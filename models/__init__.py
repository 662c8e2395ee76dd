"""Inference, local or over HTTP. Each role is a small protocol with interchangeable backends."""
