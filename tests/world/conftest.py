from tests.store.conftest import clock, data_dir, embedder, store

__all__ = ["clock", "data_dir", "embedder", "store"]
