from .inspections import names_for as names_for  # OLD -> measures.inspections.names_for
