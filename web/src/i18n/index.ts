/** Loads each folder's `strings/<language>.json` as a namespace named after the folder. */
import i18next, { type Resource, type ResourceKey } from "i18next";
import LanguageDetector from "i18next-browser-languagedetector";
import { initReactI18next } from "react-i18next";

export const LANGUAGES = { en: "English", "zh-CN": "简体中文", ja: "日本語" };
const STORAGE_KEY = "chronicle.language";

const files = import.meta.glob<ResourceKey>("../**/strings/*.json", { eager: true, import: "default" });
const resources: Resource = {};
for (const [path, strings] of Object.entries(files)) {
  const [namespace = "", , language = ""] = path.replace(".json", "").split("/").slice(-3);
  resources[language] = { ...resources[language], [namespace]: strings };
}

i18next.on("languageChanged", (language) => {
  document.documentElement.lang = language;
});

i18next
  .use(LanguageDetector)
  .use(initReactI18next)
  .init({
    resources,
    supportedLngs: Object.keys(LANGUAGES),
    fallbackLng: "en",
    defaultNS: "ui",
    // An error in the console fails a browser test, which catches the keys that are put together at run time.
    saveMissing: true,
    missingKeyHandler: (_languages, namespace, key) => console.error(`No string ${namespace}:${key}`),
    interpolation: { escapeValue: false },
    // Only a choice is remembered, so that the app follows the browser until one is made.
    detection: {
      order: ["localStorage", "navigator"],
      lookupLocalStorage: STORAGE_KEY,
      caches: [],
      convertDetectedLanguage: (tag) => (tag.startsWith("zh") ? "zh-CN" : tag.replace(/-.*/, "")),
    },
  });

export function chooseLanguage(language: string) {
  localStorage.setItem(STORAGE_KEY, language);
  i18next.changeLanguage(language);
}
