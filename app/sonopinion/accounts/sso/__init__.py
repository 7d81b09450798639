"""Single sign-on by OpenID Connect. The provider says who someone is, never what they may do."""
