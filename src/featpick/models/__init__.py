"""One family of models a file: a fast proxy, and the scikit-learn model that it stands for."""
