"""Full-text retrieval from PubMed Central and publishers, with one module for each."""
