"""The engines that are measured. Importing one does not import the packages of the others."""
