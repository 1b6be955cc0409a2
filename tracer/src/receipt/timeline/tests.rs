//! Stories, and what the timeline makes of them.
