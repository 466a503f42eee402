"""What learners see of an image: pyramids, patches and cuboids."""
