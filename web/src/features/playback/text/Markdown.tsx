/// <reference types="remark-parse" />
import { Copy, ImageOff } from "lucide-react";
import { memo, type ReactNode } from "react";
import { useTranslation } from "react-i18next";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkBreaks from "remark-breaks";
import remarkGfm from "remark-gfm";
import type { PluggableList, Processor } from "unified";
import { IconButton } from "../../../ui/Button";
import { copy } from "../clipboard";
import { Code, languageOf } from "./Code";
import styles from "./Markdown.module.css";

/** Deep nesting overflows the parser's stack, and one endless line can take it quadratic time. Neither is prose. */
const UNPARSABLE = /(?:[>*_[+-] ?|\d\. ){200}|^.{5000}/m;

/** A link that leaves the app. Any other, such as a path in the project, would lead nowhere, so it is left as text. */
function OuterLink({ href = "", children }: { href?: string; children?: ReactNode }) {
  return /^(https?:\/\/|mailto:)/i.test(href) ? (
    <a href={href} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  ) : (
    <span className={styles.reference} title={href || undefined}>
      {children}
    </span>
  );
}

function Fence({ code, language }: { code: string; language: string }) {
  const { t } = useTranslation("playback");
  return (
    <div className={styles.fence}>
      <pre>
        <Code code={code} language={language} />
      </pre>
      <IconButton icon={Copy} label={t("copyCode")} className={styles.copy} onClick={() => copy(code)} />
    </div>
  );
}

const components: Components = {
  a: ({ href, children }) => <OuterLink href={href}>{children}</OuterLink>,
  // Fetching an image would tell its host that the log is being read.
  img: ({ src, alt }) => (
    <OuterLink href={src}>
      <ImageOff size={13} aria-hidden /> {alt || src}
    </OuterLink>
  ),
  input: ({ checked }) => (checked ? "☑" : "☐"),
  // biome-ignore lint/a11y/noNoninteractiveTabindex: a wide table scrolls, so the keyboard must be able to reach it
  table: ({ children }) => <table tabIndex={0}>{children}</table>,
  pre: ({ node }) => {
    const element = node?.children[0];
    const text = element?.type === "element" ? element.children[0] : undefined;
    const code = text?.type === "text" ? text.value.replace(/\n$/, "") : "";
    const language = element?.type === "element" ? String(element.properties.className ?? "") : "";
    // Some tools follow the language with the path of the file.
    return <Fence code={code} language={languageOf(language.replace("language-", ""))} />;
  },
};

/** Reads tags as ordinary words, so that the lines and the Markdown between them are kept. */
function remarkNoHtml(this: Processor) {
  const data = this.data();
  data.micromarkExtensions = [...(data.micromarkExtensions ?? []), { disable: { null: ["htmlFlow", "htmlText"] } }];
}

const PLUGINS: PluggableList = [[remarkGfm, { singleTilde: false }], remarkBreaks, remarkNoHtml];

/** Some replies are a JSON document, whose indentation Markdown would drop. */
function isJson(text: string) {
  try {
    return /^\s*[{[]\s*["{]/.test(text) && JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}

/** Log text as Markdown. HTML in it is shown as the text that it is. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  return (
    <div className={styles.markdown}>
      {isJson(text) ? (
        <Fence code={text.trim()} language="json" />
      ) : UNPARSABLE.test(text) ? (
        <p className={styles.plain}>{text}</p>
      ) : (
        <ReactMarkdown remarkPlugins={PLUGINS} components={components}>
          {text}
        </ReactMarkdown>
      )}
    </div>
  );
});
