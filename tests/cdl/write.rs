//! Writes choreographies among the roles `A`, `B` and `C`.

/// A package whose root choreography holds `inside`. It has the variables `x`, `y` and the boolean `ok`.
pub fn package(inside: &str) -> String {
    format!(
        r#"<package xmlns="http://www.w3.org/2005/10/cdl" xmlns:cdl="http://www.w3.org/2005/10/cdl" name="Test">
<informationType name="Flag" type="xsd:boolean"/>
<roleType name="A"/><roleType name="B"/><roleType name="C"/>
<choreography name="Main" root="true"><variableDefinitions>
<variable name="x"/><variable name="y"/><variable name="ok" informationType="Flag"/>
<variable name="hidden" silent="true"/>
</variableDefinitions>
{inside}
</choreography>
</package>
"#
    )
}

pub fn tag(name: &str, attributes: &str, inside: &[&str]) -> String {
    format!("<{name} {attributes}>\n{}\n</{name}>", inside.join("\n"))
}

pub fn sequence(parts: &[&str]) -> String {
    tag("sequence", "", parts)
}

pub fn parallel(parts: &[&str]) -> String {
    tag("parallel", "", parts)
}

pub fn choice(parts: &[&str]) -> String {
    tag("choice", "", parts)
}

pub fn unit(attributes: &str, parts: &[&str]) -> String {
    tag("workunit", attributes, parts)
}

/// An interaction between the two roles in `way`, such as `"AB"`.
pub fn interaction(name: &str, way: &str, inside: &[&str]) -> String {
    let (from, to) = way.split_at(1);
    let participate = format!(r#"<participate fromRoleTypeRef="{from}" toRoleTypeRef="{to}"/>"#);
    tag("interaction", &format!(r#"name="{name}""#), &[&[participate.as_str()], inside].concat())
}

/// A message from `A` to `B`.
pub fn message(name: &str) -> String {
    interaction(name, "AB", &[])
}

/// A message that copies `variable`.
pub fn sending(name: &str, way: &str, variable: &str) -> String {
    let variable = format!(r#"variable="cdl:getVariable('{variable}','','')""#);
    interaction(
        name,
        way,
        &[&format!(r#"<exchange action="request"><send {variable}/><receive {variable}/></exchange>"#)],
    )
}

/// A message that causes the exception `kind`.
pub fn raising(name: &str, way: &str, kind: &str) -> String {
    interaction(
        name,
        way,
        &[&format!(r#"<exchange action="request"><receive causeException="{kind}"/></exchange>"#)],
    )
}

/// A message with a time-out.
pub fn limited(name: &str, way: &str, limit: &str) -> String {
    interaction(name, way, &[&format!(r#"<timeout time-to-complete="{limit}"/>"#)])
}

pub fn assign(role: &str, variable: &str, expression: &str) -> String {
    let target = format!(r#"<target variable="cdl:getVariable('{variable}','','')"/>"#);
    format!(r#"<assign roleType="{role}"><copy><source expression="{expression}"/>{target}</copy></assign>"#)
}

/// The expression for `variable` at `role`.
pub fn at(role: &str, variable: &str) -> String {
    format!("cdl:getVariable('{variable}','','','{role}')")
}

/// Performs a choreography that is written on the spot.
pub fn perform(name: &str, attributes: &str, inside: &[&str]) -> String {
    tag("perform", "", &[&tag("choreography", &format!(r#"name="{name}" {attributes}"#), inside)])
}

/// A work unit that handles the exception `kind`.
pub fn catching(kind: &str, parts: &[&str]) -> String {
    unit(&format!(r#"guard="cdl:hasExceptionOccurred('{kind}')""#), parts)
}

pub fn handlers(units: &[&str]) -> String {
    tag("exceptionBlock", "", units)
}
