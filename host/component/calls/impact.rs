//! The functions of the `impact` interface.

use crate::wit::impact::*;

super::calls! {
    "impact" {
        "rank": RankRequest => Ranking,
        "explain": ExplainRequest => Explained,
        "order-matches": SearchRequest => Vec<u32>,
        "mask-lines": MaskRequest => Vec<String>,
        "classify": ClassifyRequest => Vec<PathClass>,
        "study": StudyRequest => StudyResult,
    }
}
