//! What steps say of the changes of a scope.
