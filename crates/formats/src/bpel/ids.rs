//! The ids of the parts of a tree.

use flowproof_index::id_type;

id_type!(
    /// An activity. Those inside it follow it directly.
    pub(super) ActivityId
);
id_type!(pub(super) LinkId);
