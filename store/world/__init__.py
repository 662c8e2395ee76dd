"""How things stand: assertions with two times each, and the state that follows from them."""
