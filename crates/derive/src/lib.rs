//! The derive macros behind `hindcause_engine::base::settings`, which describes their attributes.

use heck::ToKebabCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, ItemEnum, ItemStruct, Lit, Meta, Token, parse_macro_input};

/// Lists the fields that are marked `#[setting]` as the schema of a struct.
#[proc_macro_derive(Settings, attributes(setting))]
pub fn settings(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    derive_settings(&parse_macro_input!(input)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets a setting take one of an enum's variants, by its name in kebab case.
#[proc_macro_derive(Value, attributes(setting))]
pub fn value(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    derive_value(&parse_macro_input!(input)).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn derive_settings(item: &ItemStruct) -> syn::Result<TokenStream> {
    let mut statements = Vec::new();
    for field in &item.fields {
        let (Some(mut attributes), Some(ident)) = (attributes(&field.attrs)?, &field.ident) else { continue };
        let (name, help) = (ident.to_string().to_kebab_case(), help(&field.attrs));
        let access = quote!(|settings| &mut settings.#ident);
        let (is_nested, parser) = (take(&mut attributes, "flatten").is_some(), take(&mut attributes, "parse"));
        // Every other attribute is a call of the method of that name.
        let calls = attributes.iter().map(|(method, argument)| quote!(.#method(#argument)));
        statements.push(match parser {
            _ if is_nested => quote!(schema.extend(Setting::<Self>::nested(#access).map(|own| own #(#calls)*));),
            Some(parser) => quote!(schema.push(Setting::<Self>::parsed(#name, #help, #access, #parser) #(#calls)*);),
            None => quote!(schema.push(Setting::<Self>::new(#name, #help, #access) #(#calls)*);),
        });
    }
    let name = &item.ident;
    Ok(quote! {
        impl ::hindcause_engine::base::settings::Settings for #name {
            fn schema() -> Vec<::hindcause_engine::base::settings::Setting<Self>> {
                use ::hindcause_engine::base::settings::{Kind, Setting};
                let mut schema = Vec::new();
                #(#statements)*
                schema
            }
        }
    })
}

fn derive_value(item: &ItemEnum) -> syn::Result<TokenStream> {
    let (mut names, mut choices) = (Vec::new(), Vec::new());
    for variant in &item.variants {
        let (name, help) = (variant.ident.to_string().to_kebab_case(), help(&variant.attrs));
        let alias = take(&mut attributes(&variant.attrs)?.unwrap_or_default(), "alias");
        choices.push(quote!(Choice { name: #name, help: #help, aliases: &[#alias] }));
        names.push(name);
    }
    let (name, variants) = (&item.ident, Vec::from_iter(item.variants.iter().map(|variant| &variant.ident)));
    Ok(quote! {
        const _: () = {
            use ::hindcause_engine::base::settings::{Choice, Kind, Value};
            const CHOICES: &[Choice] = &[#(#choices),*];
            impl Value for #name {
                const KIND: Kind = Kind::Choice(CHOICES);

                fn parse(text: &::std::ffi::OsStr) -> ::hindcause_engine::base::Result<Self> {
                    Ok([#(#name::#variants),*][Choice::position(CHOICES, text)?])
                }

                fn shown(&self) -> Option<String> {
                    Some(match self { #(#name::#variants => #names),* }.into())
                }
            }
        };
    })
}

/// Each name within `#[setting(…)]`, with the expression that it is set to, if any.
type Attributes = Vec<(syn::Ident, Option<Expr>)>;

fn attributes(all: &[Attribute]) -> syn::Result<Option<Attributes>> {
    let Some(attribute) = all.iter().find(|attribute| attribute.path().is_ident("setting")) else { return Ok(None) };
    let entries = match &attribute.meta {
        Meta::Path(_) => Punctuated::new(),
        _ => attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?,
    };
    let entry = |meta: Meta| {
        let name = meta.path().require_ident()?.clone();
        Ok((name, if let Meta::Path(_) = meta { None } else { Some(meta.require_name_value()?.value.clone()) }))
    };
    entries.into_iter().map(entry).collect::<syn::Result<_>>().map(Some)
}

fn take(attributes: &mut Attributes, name: &str) -> Option<TokenStream> {
    let (_, argument) = attributes.remove(attributes.iter().position(|(own, _)| own == name)?);
    Some(quote!(#argument))
}

/// The first paragraph of a doc comment, without its final full stop.
fn help(all: &[Attribute]) -> String {
    let lines =
        all.iter().filter(|attribute| attribute.path().is_ident("doc")).filter_map(|attribute| {
            match &attribute.meta.require_name_value().ok()?.value {
                Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
                _ => None,
            }
        });
    Vec::from_iter(lines.take_while(|line| !line.is_empty())).join(" ").trim_end_matches('.').to_owned()
}
