"""The functions of the language, in a module for each area. `riffle` exports each __all__."""
