//! Timed automata: expressions, zones and search.
