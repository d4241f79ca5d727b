"""The Dirichlet-process mixture of Gaussians: the book's chapter 24."""
