// Firefox's defaults in a computer. A profile's own settings win over them.

// The home is always new, so every run is a first run.
pref("browser.aboutwelcome.enabled", false);
pref("browser.preonboarding.enabled", false);
pref("termsofuse.bypassNotification", true);
pref("browser.startup.homepage_override.mstone", "ignore");
pref("startup.homepage_welcome_url", "");
pref("datareporting.policy.dataSubmissionEnabled", false);
pref("browser.shell.checkDefaultBrowser", false);

// A reset ends Firefox, and a saved home grows old. Neither calls for an offer of repair.
pref("browser.sessionstore.resume_from_crash", false);
pref("toolkit.startup.max_resumed_crashes", -1);
pref("browser.disableResetPrompt", true);

// Tips and offers come on timers, and would cover or move the page.
pref("browser.newtabpage.activity-stream.asrouter.userprefs.cfr.addons", false);
pref("browser.newtabpage.activity-stream.asrouter.userprefs.cfr.features", false);
pref("browser.translations.automaticallyPopup", false);
pref("app.normandy.enabled", false);

// A computer has no user namespaces. The sandbox's filter of system calls stays on.
pref("security.sandbox.warn_unprivileged_namespaces", false);

// Firefox would refuse a renderer that has no GPU.
pref("webgl.force-enabled", true);

// Otherwise each kind of fact about an element is missing the first time that it is asked for.
pref("accessibility.enable_all_cache_domains", true);
