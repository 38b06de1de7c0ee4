"""Files and programs' objects in; cleaned documents out."""
