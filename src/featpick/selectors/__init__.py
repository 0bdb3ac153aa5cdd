"""One class a method. A class that declares a `Method` record is in the registry."""
