//! Suggests `[hook] scope = "related"` where a stop would keep the person waiting.

use std::time::Duration;

use crate::plan::Plan;
use crate::proof::{NodeReport, ProofStep};
use crate::report::Page;

const LONG: Duration = Duration::from_secs(10);

/// Says nothing once the plan has chosen a `scope`, whichever it is.
pub(crate) fn suggest_related_tests<'a>(
    page: &mut Page,
    plan: &Plan,
    nodes: impl Iterator<Item = &'a NodeReport>,
) {
    let long = plan.hook.budget.map_or(LONG, |budget| budget.0.min(LONG));
    let suites = nodes.filter(|node| node.tests.is_some());
    let runs = suites.filter_map(|it| Some((it.command(ProofStep::Positive)?.duration_ms, &it.id)));
    if let Some((took, id)) = runs.max().map(|(took, id)| (Duration::from_millis(took), id))
        && took > long
        && plan.hook.scope.is_none()
    {
        let took = took.as_secs_f64();
        page.end().hint(
            0,
            format_args!(
                "`{id}` takes {took:.0}s; with `[hook] scope = \"related\"`, an agent's stop runs only the tests that its change can reach"
            ),
        );
    }
}
