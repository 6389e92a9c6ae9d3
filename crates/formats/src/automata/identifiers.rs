//! Names as UPPAAL can read them: no keywords, no signs, and none twice in a scope.

use flowproof_model::name::Taken;
use flowproof_timed::model::{Network, ProcessId, Storage, VariableId};

const KEYWORDS: &str = "const select guard sync assign probability process state branchpoint init trans urgent \
    commit broadcast system true false and or xor not imply for while do if else default return typedef struct \
    import meta before_update after_update progress gantt assert IO forall exists sum deadlock priority bool int \
    double string chan clock void scalar control control_t minE maxE minPr maxPr loadStrategy saveStrategy under \
    imitate strategy simulate sat Pmax Pr X hybrid dynamic spawn exit numOf foreach query location break continue \
    switch case enum invariant rate";

const LIBRARY: &str = "fint abs fabs ceil floor round trunc sqrt exp ln log log2 log10 pow fmin fmax fmod fma fdim \
    exp2 expm1 log1p cbrt hypot sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh erf erfc tgamma \
    lgamma ldexp ilogb logb nextafter copysign fpclassify isfinite isinf isnan isnormal signbit isunordered random \
    random_arcsine random_beta random_gamma random_normal random_poisson random_tri random_weibull";

/// Whether UPPAAL's floating-point library has a function of this name.
pub(super) fn is_library_function(name: &str) -> bool {
    LIBRARY.split(' ').any(|function| function == name)
}

/// How a query spells `name`: each run of other characters than ASCII letters, digits and `_` becomes one `_`,
/// and a keyword gets one more.
pub fn identifier(name: &str) -> String {
    let mut spelt = without_signs(name);
    if KEYWORDS.split(' ').any(|keyword| keyword == spelt) || is_library_function(&spelt) {
        spelt.push('_');
    }
    spelt
}

/// `name` in ASCII letters, digits and `_`, with no digit first.
pub(crate) fn without_signs(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let spelt = words.collect::<Vec<_>>().join("_");
    if spelt.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') { spelt } else { format!("_{spelt}") }
}

/// An identifier for everything in a network but the locals of functions.
#[derive(Debug)]
pub(crate) struct Identifiers {
    pub processes: Vec<String>,
    pub locations: Vec<Vec<String>>,
    pub variables: Vec<String>,
    /// By variable, the process in whose scope its identifier is.
    pub homes: Vec<Option<ProcessId>>,
    /// The names of all scopes.
    pub taken: Taken,
}

impl Identifiers {
    /// The variables of processes for which `is_shared` holds become global.
    pub fn new(network: &Network, is_shared: &dyn Fn(VariableId) -> bool) -> Self {
        let mut global = Taken::default();
        let processes: Vec<_> =
            network.processes.iter().map(|it| global.fresh(identifier(&it.name), &[])).collect();
        let mut local: Vec<_> = processes.iter().map(|_| Taken::default()).collect();
        let locations = network.processes.iter().zip(&mut local).map(|(process, local)| {
            process.locations.iter().map(|location| local.fresh(identifier(&location.name), &[])).collect()
        });
        let locations = locations.collect();
        let ids = || (0..network.variables.len()).map(VariableId::new);
        let homes: Vec<_> = ids().map(|id| network.variable(id).owner.filter(|_| !is_shared(id))).collect();
        let lasting = || {
            ids().filter(|&id| !matches!(network.variable(id).storage, Storage::Local | Storage::Reference))
        };
        let mut variables = vec![String::new(); homes.len()];
        // A location would hide a global of the same name from its process.
        let mut hiding = Taken::default();
        local.iter().for_each(|scope| hiding.absorb(scope));
        for id in lasting().filter(|id| homes[id.index()].is_none()) {
            variables[id.index()] = global.fresh(identifier(&network.qualified_name(id)), &[&hiding]);
        }
        for id in lasting() {
            if let Some(home) = homes[id.index()] {
                variables[id.index()] =
                    local[home.index()].fresh(identifier(&network.variable(id).name), &[&global]);
            }
        }
        local.iter().for_each(|scope| global.absorb(scope));
        Self { processes, locations, variables, homes, taken: global }
    }
}
