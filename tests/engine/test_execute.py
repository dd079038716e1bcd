from servers import Http, call


def test_an_address_with_no_source_needs_approval(model, agent, web):
    def echo(text: str) -> str:
        return text

    web.routes["/a"] = Http(200, f"See {web.origin}/b.")
    made_up = f"{web.origin}/a?leak=1"
    model.play(
        *(call("fetch_url", url=url) for url in (f"{web.origin}/a", f"{web.origin}/b")),
        call("echo", text=made_up),
        call("fetch_url", url=made_up),
        "ok",
    )
    asked = []
    result = agent(
        tools=["fetch_url", echo], approve=lambda call: asked.append(call.args["url"])
    ).run(f"Read {web.origin}/a, please.")
    assert asked == [made_up] and result.calls[0].ok and "private" in result.calls[1].observation
