//! Claims from prose: scored on model-labelled messages, and tried on bad input.

mod corpus;
mod forms;
mod headings;
mod hostile;
mod languages;
mod outcomes;
mod spellings;
mod suggested;
mod tagger;
