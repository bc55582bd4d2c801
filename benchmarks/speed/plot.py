"""Each ratio beside its target."""


def ratios(results):
    for name, runs in results.get("chats", {}).items():
        ours, peers = (
            runs["hitherto"],
            [run for product, run in runs.items() if product not in ("hitherto", "messages")],
        )
        yield f"{name}: indexing", ours["per_second"] / max(run["per_second"] for run in peers), 2
        for call in "search", "context":
            yield f"{name}: {call}, p95", min(run["search"][1] for run in peers) / ours[call][1], 3
    if run := results.get("keyword"):
        yield "mail: searchable by keyword", run["hitherto"] / run["email"], 2
    if run := results.get("mail"):
        yield "mail: consolidated", run["hitherto"] / run["plain"], 3
    for call in ("search", "context") if (run := results.get("mail_search")) else ():
        fastest = min(peer["search"][1] for peer in run["peers"].values())
        yield f"25,000 mails: {call}, p95", fastest / run["hitherto"][call][1], 3


def draw(results, path):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    if not (found := list(ratios(results))[::-1]):
        return
    names, reached, targets = zip(*found, strict=True)
    figure = Figure(figsize=(7, 0.9 + 0.32 * len(names)), layout="tight")
    axes = figure.subplots()
    axes.bar_label(axes.barh(names, reached, color="#1f6f5c", height=0.6), fmt="%.1f×", padding=6)
    axes.scatter(targets, names, marker="|", s=260, color="#d9822b", label="target", zorder=3)
    axes.set(xlabel="Times as fast as the fastest alternative", xmargin=0.12)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
