"""What joins the tree to the world model: directions, zones, what is recorded, and what is recalled."""
