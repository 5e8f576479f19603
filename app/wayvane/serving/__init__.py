"""The live models, the data that they read, and answering with them. It knows no HTTP."""
