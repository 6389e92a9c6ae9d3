//! The declarations of a package: roles, participants, types and choreographies.

use flowproof_model::words::quoted;
use flowproof_model::{Diagnostic, ElementKind};
use hashbrown::HashMap;

use super::{Result, element, filled, flag, local, name_of, parts, reference};
use crate::cdl::tree::{Choreography, Role, RoleId};
use crate::names::{list, nearest};
use crate::xml::Node;

const DECLARATIONS: &[&str] = &[
    "informationType",
    "token",
    "tokenLocator",
    "roleType",
    "relationshipType",
    "participantType",
    "channelType",
    "choreography",
    // The draft of April 2004.
    "role",
    "relationship",
    "participant",
];

pub struct Package<'d> {
    pub root: Node<'d>,
    roles: HashMap<&'d str, RoleId>,
    /// Each declaration, by its tag and name.
    declared: HashMap<(&'d str, &'d str), Node<'d>>,
    /// Each choreography, by the element around it and its name.
    choreographies: HashMap<(usize, &'d str), Node<'d>>,
}

/// The choreography that runs.
pub fn root_choreography(package: Node<'_>) -> Result<Node<'_>> {
    parts(package, &[DECLARATIONS])?;
    let all: Vec<_> = package.children_named("choreography").collect();
    let mut roots = Vec::new();
    for &choreography in &all {
        roots.extend(flag(choreography, "root", false)?.then_some(choreography));
    }
    let error = match (&roots[..], &all[..]) {
        ([only], _) | ([], [only]) => return Ok(*only),
        ([], []) => package.error("the package has no choreography"),
        ([], _) => {
            let names = list(all.iter().map(|&it| filled(it, "name").unwrap_or_default()));
            package.error(format!("none of the choreographies {names} is the root"))
        }
        ([_, second, ..], _) => second.error("this is a second root choreography"),
    };
    Err(if all.is_empty() { error } else { error.with_help("give exactly one of them root=\"true\"") }.into())
}

impl<'d> Package<'d> {
    pub fn read(root: Node<'d>, out: &mut Choreography) -> Result<Self> {
        let mut package =
            Self { root, roles: HashMap::new(), declared: HashMap::new(), choreographies: HashMap::new() };
        for xml in root.children() {
            package.declared.extend(reference(xml, &["name"]).map(|name| ((xml.name(), name), xml)));
        }
        for xml in root.descendants().filter(|xml| xml.name() == "choreography") {
            if let Some((parent, name)) = xml.parent().zip(reference(xml, &["name"]))
                && package.choreographies.insert((parent.index(), name), xml).is_some()
            {
                return Err(xml.error(format!("another choreography is called {} too", quoted(name))).into());
            }
        }
        package.read_roles(out)?;
        Ok(package)
    }

    /// A role that no participant plays is a participant of its own.
    fn read_roles(&mut self, out: &mut Choreography) -> Result<()> {
        let declared =
            |tags: [&'static str; 2]| self.root.children().filter(move |it| tags.contains(&it.name()));
        let participants = declared(["participantType", "participant"]);
        let mut players = HashMap::new();
        for participant in participants.clone() {
            for (_, role) in roles_in(participant) {
                players.entry(role).or_insert(participant);
            }
        }
        let mut known = HashMap::new();
        for xml in declared(["roleType", "role"]) {
            let name = local(xml.required("name")?);
            if self.roles.contains_key(name) {
                continue;
            }
            let player = players.get(name).copied().unwrap_or(xml);
            let participant = *known.entry(player.index()).or_insert_with(|| {
                let name = local(&name_of(player)).to_owned();
                let element = out.add(element(player, name, ElementKind::Party), "participant");
                out.participants.push(element)
            });
            let element = out.add(element(xml, name.to_owned(), ElementKind::Party), "role");
            self.roles.insert(name, out.roles.push(Role { element, participant }));
        }
        if self.roles.is_empty() {
            return Err(self.root.error("the package declares no roleType").into());
        }
        for (xml, role) in participants.clone().flat_map(roles_in) {
            self.role(xml, role)?;
        }
        // People write a participant's name where its only role is meant.
        for participant in participants {
            if let ([(_, role)], Some(name)) =
                (&roles_in(participant).collect::<Vec<_>>()[..], reference(participant, &["name"]))
            {
                let role = self.roles[role];
                self.roles.entry(name).or_insert(role);
            }
        }
        Ok(())
    }

    /// The role that `xml` calls `name`.
    pub fn role(&self, xml: Node<'_>, name: &str) -> Result<RoleId> {
        let name = local(name);
        self.roles.get(name).copied().ok_or_else(|| {
            let help = nearest(name, self.roles.keys().copied());
            Diagnostic { help, ..xml.error(format!("no roleType is called {}", quoted(name))) }.into()
        })
    }

    /// The role in the `roleType` attribute of `xml`.
    pub fn role_of(&self, xml: Node<'_>) -> Result<Option<RoleId>> {
        reference(xml, &["roleType", "role"]).map(|name| self.role(xml, name)).transpose()
    }

    /// The roles that the declaration with this tag and name lists.
    pub fn roles_of(&self, tag: &'d str, name: Option<&'d str>) -> Vec<RoleId> {
        let declaration = name.and_then(|name| self.declared.get(&(tag, name)).copied());
        declaration.into_iter().flat_map(roles_in).filter_map(|(_, it)| self.roles.get(it).copied()).collect()
    }

    pub fn is_boolean(&self, information_type: &'d str) -> bool {
        let declaration = self.declared.get(&("informationType", information_type));
        declaration.map_or(Some(information_type), |&it| reference(it, &["type"])) == Some("boolean")
    }

    /// The choreography that `xml` names: the nearest that is defined around it.
    pub fn choreography(&self, xml: Node<'d>, name: &'d str) -> Result<Node<'d>> {
        let name = local(name);
        let mut around = std::iter::successors(xml.parent(), |it| it.parent());
        around.find_map(|it| self.choreographies.get(&(it.index(), name)).copied()).ok_or_else(|| {
            let others = self.choreographies.keys().map(|&(_, other)| other).filter(|&other| other != name);
            let message = format!("no choreography called {} is defined here", quoted(name));
            Diagnostic { help: nearest(name, others), ..xml.error(message) }.into()
        })
    }
}

fn roles_in(xml: Node<'_>) -> impl Iterator<Item = (Node<'_>, &str)> {
    let roles = xml.children().filter(|it| matches!(it.name(), "roleType" | "role"));
    roles.filter_map(|it| Some((it, reference(it, &["typeRef", "type", "name"])?)))
}
