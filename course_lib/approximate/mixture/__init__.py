"""A mixture of Gaussians, fitted by variational Bayes: the book's sections 21.6 to 21.9."""
